"""What runs the service's work, with no HTTP in it: worker processes, jobs and loaded models."""
