"""The server: a registry, devices' messages, alerts that reach someone, and the pages and API over them.

Call `startup.open_folder` before importing anything that has a model.
"""
