"""What the service does, with no HTTP in it.

A function that takes a `Context` first is a task: it runs in a worker process. `context`, `model`,
`cache` and `prediction` are light enough for the serving process; the rest import scipy.
"""
