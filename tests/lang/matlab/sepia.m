function out = sepia(RGB)
    grey = rgb2gray(RGB);
    out = cat(3, grey * 1.1, grey * 0.9, grey / 2);
end
