"""Protobuf stubs, and conversion to and from the model."""
