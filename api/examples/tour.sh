#!/bin/sh
# Uploads the example detector and calls each endpoint. Files go into the current folder.
# Usage: tour.sh [URL]
set -eu
server=${1:-http://localhost:8080}
detector=$server/v1/geometries/example

ask() {
  curl --silent --show-error --fail-with-body "$@"
}

ask --data-binary "@$(dirname "$0")/detector.gdml" "$server/v1/geometries?name=example"

# X-rays: from the side, one subdetector in radiation lengths, and outwards from the collision point.
ask -o side.png "$detector/render?view=y&width=512"
ask -o tracker.png "$detector/render?view=y&volume=Tracker&quantity=x0&colormap=viridis&width=512"
ask -o etaphi.png "$detector/render?view=etaphi&quantity=lambda&width=256"

# A cut through the middle, with a legend.
ask -o slice.svg "$detector/slice?view=y&format=svg"

# The material in front of the calorimeter, and what one track crosses.
ask -o budget.svg "$detector/budget?volume=Tracker&span=-2.5,2.5&format=svg"
ask -o ray.csv "$detector/ray?eta=0.5&phi=30&format=csv"

# Tables for the eye.
ask "$detector/volumes?depth=1&format=text"
ask "$detector/materials?volume=Tracker&format=text"
ask "$detector/overlaps?volume=Tracker&format=text"
