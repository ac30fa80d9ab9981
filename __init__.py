from .humangl_addon import register, unregister

__all__ = ["register", "unregister"]
