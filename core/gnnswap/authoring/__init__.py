"""For the authors of plugins: scanning a repository, starting a plugin, and checking one."""
