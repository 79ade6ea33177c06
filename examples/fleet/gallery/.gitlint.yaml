version: 1
fleet: ../platform
# A clone of https://git.example.com/media/gallery needs no `sources`. This folder has no remote.
sources:
  GitRepository/media/gallery: .
