# GitHub's own actions are followed by major version; any other must be pinned to a commit.
rules:
  unpinned-uses:
    config:
      policies:
        "actions/*": ref-pin
