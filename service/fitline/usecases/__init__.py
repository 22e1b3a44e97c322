"""What the service does, with no HTTP in it.

A function that takes a `Context` first is a task: it runs in a worker process. Tasks are called
by name, so that the serving process never imports the heavy libraries that they use.
"""
