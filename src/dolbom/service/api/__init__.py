"""The API. A view reads its input, calls one function of the service for its viewer, and shows the result."""
