function sums = integral_image(image)
    % Each element is the sum of all those above it and to its left.
    rows = Scan(@plus, 0, image')';
    sums = uint32(Scan(@plus, 0, rows));
end
