"""A REST service for linear regression."""
