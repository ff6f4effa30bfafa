"""Every stored document, declared once as frozen structs."""
