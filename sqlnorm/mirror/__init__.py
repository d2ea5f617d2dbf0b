"""The layout of a dump site, and downloading from one."""
