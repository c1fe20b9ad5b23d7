"""Ways in that keep flowing: users' existing topics, and watched folders."""
