"""Tell from a code's snapshots alone whether they solve some equations, and which term is off."""
