<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.8" tiledversion="1.8.2" name="rails" tilewidth="64" tileheight="64" tilecount="8" columns="4">
 <transformations hflip="1" vflip="1" rotate="1" preferuntransformed="0"/>
 <image source="rails.png" width="256" height="128"/>
 <tile id="0" type="straight"/>
 <tile id="1" type="curve"/>
 <tile id="2" type="switch"/>
 <tile id="3" type="crossing"/>
 <tile id="4" type="station"/>
 <tile id="5" type="spawn"/>
 <tile id="6" type="sink"/>
 <tile id="7" type="terminus"/>
</tileset>
