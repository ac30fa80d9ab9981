"""The keypoint format that OpenPose writes and ControlNet tools read."""
