"""What runs by itself: the loop, anchors, the background budget and webhooks."""
