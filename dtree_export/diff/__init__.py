"""Where two trees answer differently."""
