"""Cases, contacts and forecasts: the work of an infection-control officer."""
