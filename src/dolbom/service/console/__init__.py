"""The pages. A view reads its input, calls one function of the service and shows the result."""
