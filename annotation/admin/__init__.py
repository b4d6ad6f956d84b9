from annotation.admin import items, labels, leases, skips, targets

__all__ = ["items", "labels", "leases", "skips", "targets"]
