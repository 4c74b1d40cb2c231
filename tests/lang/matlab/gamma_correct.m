function out = gamma_correct(RGB)
    out = im2uint8(im2double(RGB) .^ 0.45);
end
