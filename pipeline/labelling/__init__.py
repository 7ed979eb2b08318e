"""Getting labels from people and from models."""
