function mask = clean_mask(I)
    mask = imopen(I > 120, strel('disk', 2, 0));
    mask = imdilate(mask, [1 1 0; 0 1 0]);
end
