"""The forms in which a tree is saved, loaded or taken from another library."""
