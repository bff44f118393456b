"""Mask templates, and putting them on faces (Lu and Zhuang's synthesis)."""
