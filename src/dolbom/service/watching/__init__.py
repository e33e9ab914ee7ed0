"""Detection: the engines, run on each log as rows arrive and as time passes."""
