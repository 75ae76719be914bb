class Refused(Exception):
    """The desk cannot do this. The message can be read aloud to the member."""
