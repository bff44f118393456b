"""Training the upper-lower network of Lu and Zhuang. The only package that imports PyTorch.

`recipe` and `record` need no PyTorch, so the command line and the dashboard can import them without the
`train` extra. The entry point is `maskid.training.run.train`.
"""
