# Your own torch.nn.Module: add model._target_=package.Class, and +model.KEY=VALUE for its keywords.
name: module
