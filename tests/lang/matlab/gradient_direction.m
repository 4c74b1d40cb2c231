function angle = gradient_direction(I)
    [gx, gy] = gradient(double(I));
    angle = atan2(-gy, gx) * 180 / pi;
end
