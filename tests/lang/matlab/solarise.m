function I = solarise(I, J)
    bright = I > 140;
    I(bright) = 255 - I(bright);
    I(J < mean(J(bright))) = 7.6;
end
