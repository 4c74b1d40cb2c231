function out = morphological_gradient(I)
    se = strel('square', 5);
    out = imdilate(I, se) - imerode(I, se);
end
