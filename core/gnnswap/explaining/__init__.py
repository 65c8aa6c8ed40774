"""What stored models have learnt: a plugin's insights as tables, files and a picture."""
