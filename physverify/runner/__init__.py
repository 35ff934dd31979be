"""From specs on disk to a report: configuration, discovery and isolated workers."""
