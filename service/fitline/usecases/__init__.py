"""What the service does with tables and models."""
