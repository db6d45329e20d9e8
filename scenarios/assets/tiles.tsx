<?xml version='1.0' encoding='UTF-8'?>
<tileset version="1.8" tiledversion="1.8.2" name="tiles" tilewidth="16" tileheight="16" tilecount="672" columns="24">
 <image source="tiles.png" width="384" height="448" />
 <tile id="0">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="1">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="2">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="3">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="4">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="5">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="6">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="8">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="9">
  <animation>
   <frame tileid="9" duration="180" />
   <frame tileid="10" duration="180" />
   <frame tileid="11" duration="180" />
   <frame tileid="12" duration="180" />
  </animation>
 </tile>
 <tile id="13">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="21">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="24">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="25">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="26">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="27">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="28">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="29">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="30">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="31">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="32">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="33">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="34">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="35">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="36">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="37">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="39">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="40">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="46">
  <animation>
   <frame tileid="46" duration="180" />
   <frame tileid="47" duration="180" />
   <frame tileid="48" duration="180" />
   <frame tileid="49" duration="180" />
  </animation>
 </tile>
 <tile id="50">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
  <animation>
   <frame tileid="50" duration="180" />
   <frame tileid="51" duration="180" />
   <frame tileid="52" duration="180" />
   <frame tileid="53" duration="180" />
  </animation>
 </tile>
 <tile id="54">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
  <animation>
   <frame tileid="54" duration="180" />
   <frame tileid="55" duration="180" />
   <frame tileid="56" duration="180" />
   <frame tileid="57" duration="180" />
  </animation>
 </tile>
 <tile id="58">
  <animation>
   <frame tileid="58" duration="180" />
   <frame tileid="59" duration="180" />
   <frame tileid="60" duration="180" />
   <frame tileid="61" duration="180" />
  </animation>
 </tile>
 <tile id="65">
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="66">
  <animation>
   <frame tileid="66" duration="180" />
   <frame tileid="67" duration="180" />
   <frame tileid="68" duration="180" />
   <frame tileid="69" duration="180" />
  </animation>
 </tile>
 <tile id="70">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
  <animation>
   <frame tileid="70" duration="180" />
   <frame tileid="71" duration="180" />
   <frame tileid="72" duration="180" />
   <frame tileid="73" duration="180" />
  </animation>
 </tile>
 <tile id="74">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
  <animation>
   <frame tileid="74" duration="180" />
   <frame tileid="75" duration="180" />
   <frame tileid="76" duration="180" />
   <frame tileid="77" duration="180" />
  </animation>
 </tile>
 <tile id="78">
  <animation>
   <frame tileid="78" duration="180" />
   <frame tileid="79" duration="180" />
   <frame tileid="80" duration="180" />
   <frame tileid="81" duration="180" />
  </animation>
 </tile>
 <tile id="87">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="88">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="89">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="94">
  <animation>
   <frame tileid="94" duration="180" />
   <frame tileid="95" duration="180" />
   <frame tileid="96" duration="180" />
   <frame tileid="97" duration="180" />
  </animation>
 </tile>
 <tile id="98">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
  <animation>
   <frame tileid="98" duration="180" />
   <frame tileid="99" duration="180" />
   <frame tileid="100" duration="180" />
   <frame tileid="101" duration="180" />
  </animation>
 </tile>
 <tile id="102">
  <animation>
   <frame tileid="102" duration="180" />
   <frame tileid="103" duration="180" />
   <frame tileid="104" duration="180" />
   <frame tileid="105" duration="180" />
  </animation>
 </tile>
 <tile id="106">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="107">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="108">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
 </tile>
 <tile id="109">
  <animation>
   <frame tileid="109" duration="180" />
   <frame tileid="110" duration="180" />
   <frame tileid="111" duration="180" />
   <frame tileid="112" duration="180" />
  </animation>
 </tile>
 <tile id="113">
  <animation>
   <frame tileid="113" duration="180" />
   <frame tileid="114" duration="180" />
   <frame tileid="115" duration="180" />
   <frame tileid="116" duration="180" />
  </animation>
 </tile>
 <tile id="117">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
  <animation>
   <frame tileid="117" duration="180" />
   <frame tileid="118" duration="180" />
   <frame tileid="119" duration="180" />
   <frame tileid="120" duration="180" />
  </animation>
 </tile>
 <tile id="121">
  <animation>
   <frame tileid="121" duration="180" />
   <frame tileid="122" duration="180" />
   <frame tileid="123" duration="180" />
   <frame tileid="124" duration="180" />
  </animation>
 </tile>
 <tile id="125">
  <animation>
   <frame tileid="125" duration="180" />
   <frame tileid="126" duration="180" />
   <frame tileid="127" duration="180" />
   <frame tileid="128" duration="180" />
  </animation>
 </tile>
 <tile id="135">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
  <animation>
   <frame tileid="135" duration="180" />
   <frame tileid="136" duration="180" />
   <frame tileid="137" duration="180" />
   <frame tileid="138" duration="180" />
  </animation>
 </tile>
 <tile id="139">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
  <animation>
   <frame tileid="139" duration="180" />
   <frame tileid="140" duration="180" />
   <frame tileid="141" duration="180" />
   <frame tileid="142" duration="180" />
  </animation>
 </tile>
 <tile id="143">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
  <animation>
   <frame tileid="143" duration="180" />
   <frame tileid="144" duration="180" />
   <frame tileid="145" duration="180" />
   <frame tileid="146" duration="180" />
  </animation>
 </tile>
 <tile id="151">
  <animation>
   <frame tileid="151" duration="180" />
   <frame tileid="152" duration="180" />
   <frame tileid="153" duration="180" />
   <frame tileid="154" duration="180" />
  </animation>
 </tile>
 <tile id="155">
  <animation>
   <frame tileid="155" duration="180" />
   <frame tileid="156" duration="180" />
   <frame tileid="157" duration="180" />
   <frame tileid="158" duration="180" />
  </animation>
 </tile>
 <tile id="160">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
  <animation>
   <frame tileid="160" duration="180" />
   <frame tileid="161" duration="180" />
   <frame tileid="162" duration="180" />
   <frame tileid="163" duration="180" />
  </animation>
 </tile>
 <tile id="164">
  <animation>
   <frame tileid="164" duration="180" />
   <frame tileid="165" duration="180" />
   <frame tileid="166" duration="180" />
   <frame tileid="167" duration="180" />
  </animation>
 </tile>
 <tile id="174">
  <animation>
   <frame tileid="174" duration="180" />
   <frame tileid="175" duration="180" />
   <frame tileid="176" duration="180" />
   <frame tileid="177" duration="180" />
  </animation>
 </tile>
 <tile id="178">
  <animation>
   <frame tileid="178" duration="180" />
   <frame tileid="179" duration="180" />
   <frame tileid="180" duration="180" />
   <frame tileid="181" duration="180" />
  </animation>
 </tile>
 <tile id="182">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
  <animation>
   <frame tileid="182" duration="180" />
   <frame tileid="183" duration="180" />
   <frame tileid="184" duration="180" />
   <frame tileid="185" duration="180" />
  </animation>
 </tile>
 <tile id="186">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
  <animation>
   <frame tileid="186" duration="180" />
   <frame tileid="187" duration="180" />
   <frame tileid="188" duration="180" />
   <frame tileid="189" duration="180" />
  </animation>
 </tile>
 <tile id="190">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
  <animation>
   <frame tileid="190" duration="180" />
   <frame tileid="191" duration="180" />
   <frame tileid="192" duration="180" />
   <frame tileid="193" duration="180" />
  </animation>
 </tile>
 <tile id="194">
  <animation>
   <frame tileid="194" duration="180" />
   <frame tileid="195" duration="180" />
   <frame tileid="196" duration="180" />
   <frame tileid="197" duration="180" />
  </animation>
 </tile>
 <tile id="205">
  <animation>
   <frame tileid="205" duration="180" />
   <frame tileid="206" duration="180" />
   <frame tileid="207" duration="180" />
   <frame tileid="208" duration="180" />
  </animation>
 </tile>
 <tile id="209">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
  <animation>
   <frame tileid="209" duration="180" />
   <frame tileid="210" duration="180" />
   <frame tileid="211" duration="180" />
   <frame tileid="212" duration="180" />
  </animation>
 </tile>
 <tile id="214">
  <animation>
   <frame tileid="214" duration="180" />
   <frame tileid="215" duration="180" />
   <frame tileid="216" duration="180" />
   <frame tileid="217" duration="180" />
  </animation>
 </tile>
 <tile id="227">
  <animation>
   <frame tileid="227" duration="180" />
   <frame tileid="228" duration="180" />
   <frame tileid="229" duration="180" />
   <frame tileid="230" duration="180" />
  </animation>
 </tile>
 <tile id="255">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="2" y="2" width="12" height="12" />
  </objectgroup>
 </tile>
 <tile id="256">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="2" y="2" width="12" height="12" />
  </objectgroup>
 </tile>
 <tile id="257">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="2" y="2" width="12" height="12" />
  </objectgroup>
 </tile>
 <tile id="268">
  <animation>
   <frame tileid="268" duration="180" />
   <frame tileid="269" duration="180" />
   <frame tileid="270" duration="180" />
   <frame tileid="271" duration="180" />
  </animation>
 </tile>
 <tile id="274">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="2" y="2" width="12" height="12" />
  </objectgroup>
 </tile>
 <tile id="278">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="2" y="2" width="12" height="12" />
  </objectgroup>
 </tile>
 <tile id="312">
  <animation>
   <frame tileid="312" duration="180" />
   <frame tileid="313" duration="180" />
   <frame tileid="314" duration="180" />
   <frame tileid="315" duration="180" />
  </animation>
 </tile>
 <tile id="316">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
  <animation>
   <frame tileid="316" duration="180" />
   <frame tileid="317" duration="180" />
   <frame tileid="318" duration="180" />
   <frame tileid="319" duration="180" />
  </animation>
 </tile>
 <tile id="320">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
  <animation>
   <frame tileid="320" duration="180" />
   <frame tileid="321" duration="180" />
   <frame tileid="322" duration="180" />
   <frame tileid="323" duration="180" />
  </animation>
 </tile>
 <tile id="324">
  <animation>
   <frame tileid="324" duration="180" />
   <frame tileid="325" duration="180" />
   <frame tileid="326" duration="180" />
   <frame tileid="327" duration="180" />
  </animation>
 </tile>
 <tile id="328">
  <animation>
   <frame tileid="328" duration="180" />
   <frame tileid="329" duration="180" />
   <frame tileid="330" duration="180" />
   <frame tileid="331" duration="180" />
  </animation>
 </tile>
 <tile id="336">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="2" y="2" width="12" height="12" />
  </objectgroup>
 </tile>
 <tile id="345">
  <animation>
   <frame tileid="345" duration="180" />
   <frame tileid="346" duration="180" />
   <frame tileid="347" duration="180" />
   <frame tileid="348" duration="180" />
  </animation>
 </tile>
 <tile id="349">
  <animation>
   <frame tileid="349" duration="180" />
   <frame tileid="350" duration="180" />
   <frame tileid="351" duration="180" />
   <frame tileid="352" duration="180" />
  </animation>
 </tile>
 <tile id="353">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
  <animation>
   <frame tileid="353" duration="180" />
   <frame tileid="354" duration="180" />
   <frame tileid="355" duration="180" />
   <frame tileid="356" duration="180" />
  </animation>
 </tile>
 <tile id="358">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
  <animation>
   <frame tileid="358" duration="180" />
   <frame tileid="359" duration="180" />
   <frame tileid="360" duration="180" />
   <frame tileid="361" duration="180" />
  </animation>
 </tile>
 <tile id="362">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
  <animation>
   <frame tileid="362" duration="180" />
   <frame tileid="363" duration="180" />
   <frame tileid="364" duration="180" />
   <frame tileid="365" duration="180" />
  </animation>
 </tile>
 <tile id="366">
  <animation>
   <frame tileid="366" duration="180" />
   <frame tileid="367" duration="180" />
   <frame tileid="368" duration="180" />
   <frame tileid="369" duration="180" />
  </animation>
 </tile>
 <tile id="371">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="2" y="2" width="12" height="12" />
  </objectgroup>
 </tile>
 <tile id="372">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="2" y="2" width="12" height="12" />
  </objectgroup>
 </tile>
 <tile id="383">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
  <animation>
   <frame tileid="383" duration="180" />
   <frame tileid="384" duration="180" />
   <frame tileid="385" duration="180" />
   <frame tileid="386" duration="180" />
  </animation>
 </tile>
 <tile id="387">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
  <animation>
   <frame tileid="387" duration="180" />
   <frame tileid="388" duration="180" />
   <frame tileid="389" duration="180" />
   <frame tileid="390" duration="180" />
  </animation>
 </tile>
 <tile id="391">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
  <animation>
   <frame tileid="391" duration="180" />
   <frame tileid="392" duration="180" />
   <frame tileid="393" duration="180" />
   <frame tileid="394" duration="180" />
  </animation>
 </tile>
 <tile id="395">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
  <animation>
   <frame tileid="395" duration="180" />
   <frame tileid="396" duration="180" />
   <frame tileid="397" duration="180" />
   <frame tileid="398" duration="180" />
  </animation>
 </tile>
 <tile id="408">
  <animation>
   <frame tileid="408" duration="180" />
   <frame tileid="409" duration="180" />
   <frame tileid="410" duration="180" />
   <frame tileid="411" duration="180" />
  </animation>
 </tile>
 <tile id="412">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
  <animation>
   <frame tileid="412" duration="180" />
   <frame tileid="413" duration="180" />
   <frame tileid="414" duration="180" />
   <frame tileid="415" duration="180" />
  </animation>
 </tile>
 <tile id="416">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
  <animation>
   <frame tileid="416" duration="180" />
   <frame tileid="417" duration="180" />
   <frame tileid="418" duration="180" />
   <frame tileid="419" duration="180" />
  </animation>
 </tile>
 <tile id="421">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
  <animation>
   <frame tileid="421" duration="180" />
   <frame tileid="422" duration="180" />
   <frame tileid="423" duration="180" />
   <frame tileid="424" duration="180" />
  </animation>
 </tile>
 <tile id="425">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
  <animation>
   <frame tileid="425" duration="180" />
   <frame tileid="426" duration="180" />
   <frame tileid="427" duration="180" />
   <frame tileid="428" duration="180" />
  </animation>
 </tile>
 <tile id="429">
  <animation>
   <frame tileid="429" duration="180" />
   <frame tileid="430" duration="180" />
   <frame tileid="431" duration="180" />
   <frame tileid="432" duration="180" />
  </animation>
 </tile>
 <tile id="434">
  <animation>
   <frame tileid="434" duration="180" />
   <frame tileid="435" duration="180" />
   <frame tileid="436" duration="180" />
   <frame tileid="437" duration="180" />
  </animation>
 </tile>
 <tile id="438">
  <animation>
   <frame tileid="438" duration="180" />
   <frame tileid="439" duration="180" />
   <frame tileid="440" duration="180" />
   <frame tileid="441" duration="180" />
  </animation>
 </tile>
 <tile id="442">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="0" y="0" width="16" height="16" />
  </objectgroup>
  <animation>
   <frame tileid="442" duration="180" />
   <frame tileid="443" duration="180" />
   <frame tileid="444" duration="180" />
   <frame tileid="445" duration="180" />
  </animation>
 </tile>
 <tile id="446">
  <animation>
   <frame tileid="446" duration="180" />
   <frame tileid="447" duration="180" />
   <frame tileid="448" duration="180" />
   <frame tileid="449" duration="180" />
  </animation>
 </tile>
 <tile id="450">
  <animation>
   <frame tileid="450" duration="180" />
   <frame tileid="451" duration="180" />
   <frame tileid="452" duration="180" />
   <frame tileid="453" duration="180" />
  </animation>
 </tile>
 <tile id="457">
  <animation>
   <frame tileid="457" duration="180" />
   <frame tileid="458" duration="180" />
   <frame tileid="459" duration="180" />
   <frame tileid="460" duration="180" />
  </animation>
 </tile>
 <tile id="461">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="2" y="2" width="12" height="12" />
  </objectgroup>
 </tile>
 <tile id="462">
  <properties>
   <property name="see_through" type="bool" value="true" />
   <property name="hear_through" type="bool" value="true" />
  </properties>
  <objectgroup draworder="index">
   <object id="1" x="2" y="2" width="12" height="12" />
  </objectgroup>
 </tile>
 <tile id="495">
  <animation>
   <frame tileid="495" duration="180" />
   <frame tileid="496" duration="180" />
   <frame tileid="497" duration="180" />
   <frame tileid="498" duration="180" />
  </animation>
 </tile>
 <tile id="499">
  <animation>
   <frame tileid="499" duration="180" />
   <frame tileid="500" duration="180" />
   <frame tileid="501" duration="180" />
   <frame tileid="502" duration="180" />
  </animation>
 </tile>
 <tile id="503">
  <animation>
   <frame tileid="503" duration="180" />
   <frame tileid="504" duration="180" />
   <frame tileid="505" duration="180" />
   <frame tileid="506" duration="180" />
  </animation>
 </tile>
 <tile id="510">
  <animation>
   <frame tileid="510" duration="180" />
   <frame tileid="511" duration="180" />
   <frame tileid="512" duration="180" />
   <frame tileid="513" duration="180" />
  </animation>
 </tile>
 <tile id="520">
  <animation>
   <frame tileid="520" duration="180" />
   <frame tileid="521" duration="180" />
   <frame tileid="522" duration="180" />
   <frame tileid="523" duration="180" />
  </animation>
 </tile>
 <tile id="524">
  <animation>
   <frame tileid="524" duration="180" />
   <frame tileid="525" duration="180" />
   <frame tileid="526" duration="180" />
   <frame tileid="527" duration="180" />
  </animation>
 </tile>
 <tile id="542">
  <animation>
   <frame tileid="542" duration="180" />
   <frame tileid="543" duration="180" />
   <frame tileid="544" duration="180" />
   <frame tileid="545" duration="180" />
  </animation>
 </tile>
 <tile id="546">
  <animation>
   <frame tileid="546" duration="180" />
   <frame tileid="547" duration="180" />
   <frame tileid="548" duration="180" />
   <frame tileid="549" duration="180" />
  </animation>
 </tile>
 <tile id="552">
  <animation>
   <frame tileid="552" duration="180" />
   <frame tileid="553" duration="180" />
   <frame tileid="554" duration="180" />
   <frame tileid="555" duration="180" />
  </animation>
 </tile>
 <tile id="556">
  <animation>
   <frame tileid="556" duration="180" />
   <frame tileid="557" duration="180" />
   <frame tileid="558" duration="180" />
   <frame tileid="559" duration="180" />
  </animation>
 </tile>
</tileset>