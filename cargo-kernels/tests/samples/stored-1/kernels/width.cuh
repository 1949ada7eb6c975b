typedef int Width;
