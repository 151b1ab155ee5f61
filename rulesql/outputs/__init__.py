"""Results as files: written whole or not at all, and read back the same."""

from rulesql.outputs.atomic import atomic_path
from rulesql.outputs.save import save

__all__ = ["atomic_path", "save"]
