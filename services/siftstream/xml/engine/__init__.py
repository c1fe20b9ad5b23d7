"""The algorithm, after Sonawane and Rao, IJECE 5(6), 2015. It knows no Kafka, HTTP or terminal."""
