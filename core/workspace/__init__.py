"""What a server keeps: data sets, uploads and reviews."""
