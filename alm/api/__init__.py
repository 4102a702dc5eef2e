"""The public functions and classes, which `alm` exports."""
