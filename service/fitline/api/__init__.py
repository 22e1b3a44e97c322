"""HTTP: routes, guards and the mapping of errors. No mathematics."""
