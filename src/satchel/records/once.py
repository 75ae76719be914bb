"""A cached property that threads can share, as the workbench's do with a project."""

from functools import cached_property
from threading import RLock
from typing import TYPE_CHECKING, TypeVar

T = TypeVar("T")
ORIGINAL = "_view_of"  # The attribute in which a view keeps the object that it was copied from.

if TYPE_CHECKING:
    once = cached_property
else:

    class once(cached_property):
        """Computed by the first thread that asks, while the others wait.

        Since Python 3.12, `cached_property` alone lets each of them compute it.
        """

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            if original := instance.__dict__.get(ORIGINAL):
                return instance.__dict__.setdefault(self.attrname, getattr(original, self.attrname))
            with instance.__dict__.setdefault(f"{self.attrname} lock", RLock()):
                return super().__get__(instance, owner)


def view_of(original: T) -> T:
    """Return a shallow copy that shares its `once` properties with the original.

    Whichever of the two is asked first, the value is computed on the original, and only once.
    """
    view = object.__new__(type(original))
    vars(view).update({ORIGINAL: original, **vars(original)})
    return view
