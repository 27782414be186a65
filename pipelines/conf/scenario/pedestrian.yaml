name: pedestrian
