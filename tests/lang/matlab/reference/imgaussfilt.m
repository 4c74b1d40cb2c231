function B = imgaussfilt(A, sigma)
    % Octave's image package lacks it, so this is its definition in MATLAB's manual.
    B = imfilter(A, fspecial('gaussian', 2 * ceil(2 * sigma) + 1, sigma), 'replicate');
end
