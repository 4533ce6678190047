// Reads a recorded race, whose format tests/c/record/main.cc describes.
using System;
using System.Collections.Generic;
using System.IO;
using System.Runtime.InteropServices;
using System.Text;

sealed class Record {
  public string Name;
  public byte[] Bytes;

  public Span<T> As<T>() where T : struct => MemoryMarshal.Cast<byte, T>(Bytes.AsSpan());

  public static IEnumerable<Record> ReadAll(string path) {
    using var file = new BinaryReader(File.OpenRead(path));
    while (file.PeekChar() >= 0) {
      string name = Encoding.ASCII.GetString(file.ReadBytes(47)).TrimEnd('\0');
      char type = (char)file.ReadByte();
      int size = (int)file.ReadUInt64() * ("dQ".Contains(type) ? 8 : "Ii".Contains(type) ? 4 : 1);
      yield return new Record { Name = name, Bytes = file.ReadBytes(size) };
      file.ReadBytes(-size & 7);
    }
  }
}
