"""Turns a catalogue name, URL or path into a verified file."""
