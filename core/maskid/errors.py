"""Errors whose messages are written for users."""


class MaskidError(Exception):
    """Something a user can put right. The message names the cause and, where there is one, the fix."""


class InputError(MaskidError):
    """A photo, video, archive, name or setting that cannot be used."""


class ModelError(MaskidError):
    """A model file is missing, damaged or of the wrong kind."""


class StoreError(MaskidError):
    """The store cannot be opened or written."""
