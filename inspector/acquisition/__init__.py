"""The racer through pypylon, frames joined into scans, and image files as scans."""
