function picture = projection(volume)
    % Maximum-intensity projection: the brightest voxel on each ray along the first axis.
    picture = Reduction(@max, 0, volume);
end
